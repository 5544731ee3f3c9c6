key: item
fields:
  item:
    anchors: [{meta: item}]
  name:
    prefer: typed
    anchors: [{jsonld: Product.name}, {microdata: Product.name}, {css: h1}]
  sku:
    anchors: [{jsonld: Product.sku}, {microdata: Product.sku}]
  price:
    type: money
    anchors: [{jsonld: Product.offers.price}, {microdata: Product.offers.price}, {meta: "product:price:amount"}]

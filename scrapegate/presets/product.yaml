fields:
  name: {anchors: [{jsonld: Product.name}, {css: h1}]}
  price: {type: money, anchors: [{jsonld: Product.offers.price}]}

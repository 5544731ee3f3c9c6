locale: en_GB
key: item
fields:
  item:
    anchors: [{meta: item}]
  name:
    anchors: [{jsonld: Product.name}, {microdata: Product.name}, {css: h1}]
  sku:
    anchors: [{jsonld: Product.sku}, {microdata: Product.sku}, {label: UPC}]
  price:
    type: money
    anchors: [{jsonld: Product.offers.price}, {microdata: Product.offers.price}, {css: .product_main .price_color}]
  stock:
    type: integer
    anchors: [{label: Availability, match: '(\d+) available'}]
  rating:
    type: integer
    anchors:
      - css: .product_main .star-rating::attr(class)
        match: 'star-rating (\w+)'
        map: {One: 1, Two: 2, Three: 3, Four: 4, Five: 5}

locale: en_GB
key: upc
fields:
  title:
    anchors: [{css: h1}]
  upc:
    anchors: [{label: UPC}]
  price:
    type: money
    anchors: [{css: .product_main .price_color}]
  stock:
    type: integer
    anchors: [{label: Availability, match: '(\d+) available'}]
  rating:
    type: integer
    anchors:
      - css: .product_main .star-rating::attr(class)
        match: 'star-rating (\w+)'
        map: {One: 1, Two: 2, Three: 3, Four: 4, Five: 5}

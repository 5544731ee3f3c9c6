start_date: START_DATE
schedule: "0 3 * * *"
locale: en_GB
politeness: {requests_per_minute: 60000, concurrency: 4}   # only because the shop is our own
alerts: SHOP_URL/alerts
tiles:
  boots: {category: boots}
  jackets: {category: jackets}
  packs: {category: packs}
listing:
  url: "SHOP_URL/c/{category}"
  paginate: {next_link: 'a[rel="next"]'}
  total: [{pattern: '([\d,]+) results'}]
  detail_links: 'a[href*="/p/"]'
key: sku
fields:
  sku:
    type: text
    required: true
    anchors: [{jsonld: Product.sku}, {label: Item number}]
  name:
    type: text
    anchors: [{jsonld: Product.name}, {css: h1}]
  price:
    type: money
    required: true
    anchors:
      - jsonld: Product.offers.price
      - css: '[data-testid="price"]'
  availability:
    type: enum
    values: [InStock, OutOfStock]
    anchors: [{jsonld: Product.offers.availability}]

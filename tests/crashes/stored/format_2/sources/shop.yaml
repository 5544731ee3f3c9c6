start_date: 2026-11-01
schedule: "0 3 * * *"
locale: en_GB
politeness: {requests_per_minute: 6000000, concurrency: 4}
tiles:
  boots: {category: boots}
  hats: {category: hats}
listing:
  url: "http://127.0.0.1:43093/c/{category}"
  paginate: {next_link: 'a[rel="next"]'}
  detail_links: 'a[href*="/p/"]'
key: sku
fields:
  sku: {type: text, required: true, anchors: [{jsonld: Product.sku}, {label: Item number}]}
  name: {type: text, anchors: [{jsonld: Product.name}, {css: h1}]}
  price:
    type: money
    required: true
    anchors: [{jsonld: Product.offers.price}, {css: '[data-testid="price"]'}]

# An example, which is not run because its name starts with `_`. `scrapegate new NAME URL` writes a real one.
# To write one by hand, copy this file to NAME.yaml, and change the URL, the selectors and the fields.
start_date: START_DATE
# Remove the `#` once `scrapegate run` gives what you want. Schedules fire while `scrapegate ui` runs.
# schedule: "0 3 * * *"
locale: en_GB
timezone: UTC
politeness: {requests_per_minute: 30, concurrency: 2}

# Each tile is crawled, checked and published on its own. Its values fill the URL below.
tiles:
  boots: {category: boots}

listing:
  url: "https://shop.example/c/{category}"
  paginate: {next_link: 'a[rel="next"]'}
  total: [{pattern: '([\d,]+) results'}]   # what the site says it has
  detail_links: 'a[href*="/p/"]'

key: sku
# Give each field an anchor in the structured data and one in the visible page, so that they check each other.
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
    anchors: [{jsonld: Product.offers.price}, {css: '[data-testid="price"]'}, {label: Price}]

description: A shop's product page, by schema.org data, Open Graph tags and the names that shops give their markup.

# An amount with its currency, unless words beside it make it a former price, a saving, a floor or a rate.
x-amount: &amount |-
  (?xi)
    \b(?: was | save | saving | rrp | msrp | uvp | statt | list\ price | over | under | from | ab | spend )\b [^\d]{0,8} \d[\d.,]*
  | \+ [^\d]{0,5} \d[\d.,]*
  | (?P<value> (?<![\d.,]) (?! \D{0,4} 0 (?:[.,]00)? (?![\d.,]) )
      (?> (?: -? (?-i:\b[A-Z]{1,2})? [$£€¥₹₽₺₩₪₫₴฿₱₦]
            | \b(?-i: USD|EUR|GBP|CHF|AUD|CAD|NZD|SGD|AED|SAR|QAR|KWD|EGP|INR|PKR|KES|SEK|NOK|DKK|Rs\.?|Rp|RM|KSh|[Kk]r\.? ) )
          \ ? \d+ (?: [.,'’]\d+ | \ \d{3}\b )* (?: [.,]?\ ?[⁰¹²³⁴-⁹]{2} )?
          (?: \ (?-i: USD|CAD|AUD|NZD|MXN|SGD|HKD )\b | (?-i:[KMBkm]|bn)\b | \ [mb]illion | \ ?[-–]\ ?\d[\d.,]*+(?!\ ?%) )?
        | (?: \d[\d.,]*\ ?[-–]\ ? | - )? \d+ (?: [.,'’]\d+ | \ \d{3}(?!\d) ){0,6} (?: [.,]?\ ?[⁰¹²³⁴-⁹]{2} | [.,:][-–] )? \ ?
          (?: [$£€¥₹₽₺₪₫₴₸฿円元원] (?:[⁰¹²³⁴-⁹]{2})? (?!\d) | ر\.س | د\.إ
            | (?: USD|EUR|GBP|CHF|PLN|CZK|HUF|RON|HRK|RSD|BGN|SEK|NOK|DKK|AED|SAR|TL|kr|zł|Kč|lei|Ft|kn|руб|р|грн|лв )\b )
        | ^ \d[\d.,]*[.,]\d\d $ ) )
    (?! \ ?(?:/\ ?|per\ |a\ ) (?: mo | week | k?g\b | m?l\b | oz | ounce | count | \d ) | \ (?: off | delivery | shipping )\b )

# The names of whatever is about another product or the shop, or is an amount but not the price.
x-not-the-price: &not_the_price |-
  (?x) ^(nav|header|footer|a)$ | \bmenu | \bmodal | \bfooter | filter | total | ^(?!.*\b(add|to)\b).*\b(cart|basket)\b
  | related | recommend | similar | up\ ?sell | cross\ ?sell | carousel | recently | viewed | accessor | bundle | sponsor
  | product\ ?(card|tile|grid) | teaser
  | ^(?!.*\b(has|with|no|incl?|including)\b).*
    ( \bold | priceold | \bwas\b | \bbefore | \bprev | original | compare | crossed | strike | \bbarre
    | list\ ?price | \brrp | \bmsrp | \buvp | \bsaving | \bsave
    | \b(ex|excl|excluding|without)\ (tax|vat) | price\ (tax|vat)\b | unit\ price | price\ (per|unit)
    | shipping | delivery | instal+ment | financ | monthly | warranty )

x-price-names: &price 'price|preis|prix|precio|prezzo|prijs|\bcena'

fields:
  name:
    title: true
    anchors:
      - jsonld: Product.name
      - microdata: Product.name
      - meta: og:title
      - css: 'h1:is([itemprop=name], [class*=product], [id*=product]), h1 span[id*=product]'
      - {css: h1, not_named: 'logo|site (title|name)|^(nav|footer)$|\bmodal'}

  price:
    type: money
    anchors:
      - jsonld: Product.offers.price
      - jsonld: Product.offers.priceSpecification.price
      - jsonld: Product.offers.offers.price
      - jsonld: Product.hasVariant.offers.price
      - microdata: Product.offers.price
      - microdata: Product.price
      - jsonld: '*.offers.price'
      - jsonld: Offer.price
      - microdata: Offer.price
      - meta: product:sale_price:amount
      - meta: [product:price:amount, og:price:amount]
      # A range is a price only where its ends meet, or where the page shows one of them as the price.
      - jsonld: Product.offers[highPrice].lowPrice|highPrice
      - microdata: Product.offers[highPrice].lowPrice|highPrice
      # A regular price is the price, unless another stands beside it.
      - {named: *price, near: h1, match: *amount, not_named: [*not_the_price, 'regular|(full|normal|standard|retail) ?price']}
      - {named: *price, near: h1, match: *amount, not_named: *not_the_price}
      - {label: [Price, Our price, Sale price], near: h1, match: *amount, not_named: *not_the_price}

  sku:
    anchors:
      - jsonld: Product.sku
      - microdata: Product.sku
      - jsonld: Product.offers.sku
      - microdata: Product.offers.sku
      - meta: product:retailer_item_id
      - label: [SKU, Item number, Item no., Item code, Product code, Product number, Article number]
        match: '^#? ?([\w./-]*\d[\w./-]*|[A-Z-]{3,})$'

  gtin:
    shape: '\d{8}|\d{12,14}'
    anchors:
      - jsonld: Product.gtin|gtin13|gtin12|gtin14|gtin8
      - microdata: Product.gtin|gtin13|gtin12|gtin14|gtin8
      - jsonld: Product.offers.gtin|gtin13|gtin12|gtin14|gtin8
      - meta: [product:ean, product:upc, product:gtin]
      - {label: [GTIN, EAN, UPC, Barcode], match: '\d{8,}'}

  brand:
    anchors:
      - jsonld: Product.brand
      - microdata: Product.brand
      - meta: [product:brand, og:brand]
      - label: Brand

  availability:
    type: enum
    values:
      InStock: [Available]
      OutOfStock: [oos, SoldOut, Unavailable, Currently unavailable]
      PreOrder: [PreSale]
      BackOrder:
      LimitedAvailability:
      InStoreOnly:
      OnlineOnly:
      MadeToOrder:
      Reserved:
      Discontinued:
    anchors:
      - jsonld: Product.offers.availability
      - jsonld: Product.offers.offers.availability
      - jsonld: Product.hasVariant.offers.availability
      - microdata: Product.offers.availability
      - microdata: Offer.availability
      - meta: [product:availability, og:availability]
      - named: 'availability|stock'
        near: h1
        not_named: 'related|recommend|similar|carousel|notify|store'
        match: '(?i)^(?:availability: ?)?(in stock|out of stock|sold out|currently unavailable)\b(?! (?:in|at|soon|on)\b)'

locale: en_GB
listing:
  url: https://www.gov.scot/coronavirus-covid-19/
  items: {table: Health board}
key: board
fields:
  board:
    anchors: [{column: Health board}]
  cases:
    type: integer
    anchors: [{column: ['*positive cases*', '*confirmed cases*']}]

# The news of keyple.org. Its pager has no rel=next, and its last page links backwards.
locale: en
politeness: {requests_per_minute: 6000}
listing:
  url: https://keyple.org/post/
  paginate: {next_link: '//ul[contains(@class, "pagination")]//a[. = "»"]'}
  detail_links: .article-title a
key: url
fields:
  url: {type: url, required: true, anchors: [{jsonld: BlogPosting.mainEntityOfPage.@id}, {css: 'link[rel="canonical"]::attr(href)'}]}
  title: {type: text, required: true, anchors: [{jsonld: BlogPosting.headline}, {css: article h1}]}
  published: {type: date, required: true, anchors: [{jsonld: BlogPosting.datePublished}]}

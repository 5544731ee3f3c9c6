start_date: 2026-11-01
politeness: {requests_per_minute: 6000000}
tiles: {boots: {}}
listing: {url: "http://127.0.0.1:43093/posts", items: posts, paginate: none}
incremental: {new: {field: id, param: since}}
key: id
fields:
  id: {type: integer, anchors: [{json: id}]}
  title: {anchors: [{json: title}]}

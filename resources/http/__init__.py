"""Polite HTTP. Every response is archived before anything reads it.

A request passes through these modules in order:

    session.py     What a run's tiles share. Makes each tile's fetcher.
    fetcher.py     Reuses what a resumed attempt has already, and gives up as stalls.py says.
                   browser.py renders pages, if the source asks. login/ keeps the source logged in.
    downloader.py  Applies allowed_hosts.py and robots.py, follows redirects, and repeats as retries.py says.
    hosts.py       Waits for the host's rate_limit, and pauses or stops a host that refuses.
    transport.py   Sends one request, with its secrets, cookies.py and conditional.py, over connections.py
                   and through proxies.py.
    responses.py   Decodes and masks the response, and says whether it is the real page.
"""

"""`http.login`.

session.py    Keeps a source logged in for a run, and repeats a request that met an expired session.
exchange.py   Logs in once, and keeps what is secret in that out of the archive.
forms.py      Picks a page's login form and fills it.
refusals.py   Tells the other runs of a launch that the login was refused.
signs.py      The signs that a site has refused a login, or asks for one.
looks.py      What a page shows of its visitor, by which a guest's page is noticed.
"""

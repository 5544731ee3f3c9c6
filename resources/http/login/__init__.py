"""`http.login`.

session.py    Keeps a source logged in for a run, and repeats a request that met an expired session.
exchange.py   Logs in once, and keeps what is secret in that out of the archive.
forms.py      Picks a page's login form and fills it.
refusals.py   Tells the other runs of a launch that the login was refused.
signs.py      Tells a guest's page from a logged-in one.
"""

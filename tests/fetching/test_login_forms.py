"""A login form is sent as a browser sends it."""

import pytest

from scrapegate.page.response import Page
from scrapegate.resources.http.login.forms import forms_in, login_form

URL = "https://shop.example/en/login?next=x"
GIVEN = {"u": "me", "p": "pâss"}
FIELDS = '<input name="u"><input type="PASSWORD" name="p">'


def request_from(markup, encoding="utf-8", given=GIVEN):
    page = Page(markup.encode(encoding), URL, f"text/html; charset={encoding}")
    submission = login_form(forms_in(page, None), given).submission(given, URL)
    return submission.request(submission.pairs(given))


def test_the_form_keeps_its_own_values():
    request = request_from(
        f"""<input type="hidden" name="outside" value="1" form="in"><form id="in" method="post">{FIELDS}
        <input type="hidden" name="t" value="a&amp;b"><input type="hidden" name="t" value="c"><input name="trap">
        <input type="checkbox" name="yes" checked><input type="checkbox" name="no"><input name="off" disabled>
        <input type="radio" name="r" value="1"><input type="radio" name="r" value="2" checked>
        <select name="s"><option>A<option>B</select><textarea name="x">y</textarea>
        <button type="button" name="show">Show</button><input type="submit" name="do" value="Register">
        <button name="do" value="in">Log in</button></form>"""
    )
    assert request.url == URL
    assert request.body == "outside=1&u=me&p=p%C3%A2ss&t=a%26b&t=c&trap=&yes=on&r=2&s=A&x=y&do=in"


@pytest.mark.parametrize(
    ("markup", "method", "url"),
    [
        (f'<form action="in">{FIELDS}', "POST", "/en/in"),
        (f'<base href="/b/"><form method="post" action="in#x">{FIELDS}', "POST", "/b/in"),
        (f'<form action="/a">{FIELDS}<button formaction="/b">', "POST", "/b"),
        (f'<form method="get" action="/a?x=1">{FIELDS}', "GET", "/a?u=me&p=p%C3%A2ss"),
        (f'<form action="/register">{FIELDS}</form><form action="/in">{FIELDS}</form>', "POST", "/in"),
        (f'<form action="/new">{FIELDS}<input name="city"></form><form action="/in">{FIELDS}', "POST", "/in"),
        (f'<table><form action="/in"><tr><td>{FIELDS}</td></tr></form></table>', "POST", "/in"),
    ],
)
def test_where_it_goes(markup, method, url):
    request = request_from(markup)
    assert (request.method, request.url) == (method, f"https://shop.example{url}")


def test_the_pages_encoding_and_a_field_that_a_script_adds():
    assert request_from(f"<form>{FIELDS}", "cp1252", GIVEN | {"js": "1"}).body == "u=me&p=p%E2ss&js=1"


def test_a_page_that_is_all_one_form_is_sent_by_the_logins_own_button():
    request = request_from(f'<form><input type="submit" name="find">{FIELDS}<input type="submit" name="in">')
    assert request.body == "u=me&p=p%C3%A2ss&in="


def test_multipart():
    request = request_from(f'<form method="post" enctype="multipart/form-data">{FIELDS}')
    boundary = request.content_type.removeprefix("multipart/form-data; boundary=")
    assert request.body.endswith(f'name="p"\r\n\r\npâss\r\n--{boundary}--\r\n')

from tests.support.events import labels


def test_routes_and_pages_answer_the_same_with_a_trailing_slash(server, project):
    project.send(labels("s"))
    page = f"/sessions/{project.session('s')['id']}"
    for route in ("/api/v1/sessions", f"/api/v1{page}", "/api/v1/tools/replace"):
        assert project.get(f"{route}/") == project.get(route)
    browser = server.signed_in(project.add_person())
    for path in ("/healthz/", "/search/", "/audit/", "/sessions/", f"{page}/", "/accounts/password/"):
        assert browser.get(path).status_code == 200, path
    assert browser.get("/nowhere/").status_code == 404
    assert server.http.get(f"{page}/").status_code == 302
    assert server.http.get("/api/v1/sessions/").status_code == 401

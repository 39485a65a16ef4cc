"""Files under output/ are collected, with versions."""

from tests.support.reading import refusal, whole_log


def named(page):
    return sorted((each.path, each.version) for each in page.items)


def test_each_turn_makes_one_version_at_an_address_that_never_shifts(server, client, session, run):
    first = run(
        client,
        session,
        "mkdir -p output/sub; echo a > output/Report.MD; echo t > output/temp; touch no",
        "echo b > output/Report.MD; rm output/temp",
    )
    run(
        client,
        session,
        "echo c > output/Report.MD; echo '<svg/>' > output/sub/chart.svg; ln -s /etc/passwd output/link",
    )
    (old,) = client.list_artifacts(session, first.id).items

    assert named(client.list_artifacts(session)) == [("Report.MD", 2), ("sub/chart.svg", 1)]
    assert named(client.list_artifacts(keyword="report", type=".md", all_versions=True)) == [
        ("Report.MD", 1),
        ("Report.MD", 2),
    ]
    assert old in [event.artifact for event in whole_log(client, session) if event.type == "artifact"]
    client.rewind(session, first.id, before=True)
    assert client.download_artifact(old.id) == b"b\n"

    (chart,) = client.list_artifacts(type="svg").items
    assert (
        server.http.get(f"/artifacts/{chart.id}/content")
        .headers["Content-Security-Policy"]
        .startswith("sandbox;")
    )
    assert str(server.data_dir) not in server.http.get("/artifacts").text


def test_names_that_are_not_utf_8_stay_apart(client, session, run):
    run(
        client,
        session,
        r"mkdir output; echo a > output/$(printf 'caf\351'); echo b > output/$(printf 'caf\350')",
    )
    found = {each.path: client.download_artifact(each.id) for each in client.list_artifacts().items}
    assert found == {r"caf\xe9": b"a\n", r"caf\xe8": b"b\n"}


def test_one_version_or_all_are_deleted_and_no_number_is_used_again(server, client, session, run):
    for text in "ab":
        run(client, session, f"mkdir -p output; echo {text} > output/notes")
    (latest,) = client.list_artifacts().items
    other = server.client_for(server.new_key("other", role="operator"))
    assert (other.list_artifacts().total, refusal(other.download_artifact, latest.id)) == (
        0,
        (404, "artifact_not_found"),
    )

    client.delete_artifact(latest.id)
    assert (named(client.list_artifacts()), refusal(client.get_artifact, latest.id)) == (
        [("notes", 1)],
        (404, "artifact_not_found"),
    )
    run(client, session, "echo c > output/notes")
    assert named(client.list_artifacts()) == [("notes", 3)]
    client.delete_artifact(client.list_artifacts().items[0].id, all_versions=True)
    assert client.list_artifacts(all_versions=True).total == 0


def test_a_fork_has_the_artifacts_that_it_reaches_and_keeps_them_after_its_source(client, session, run):
    first = run(client, session, "mkdir output; echo a > output/notes")
    run(client, session, "echo b > output/later")
    fork = client.fork(session, first.id).id
    run(client, fork, "echo c > output/notes")

    run(client, fork, "chmod +x output/notes")
    assert named(client.list_artifacts(fork)) == [("notes", 2)]
    client.delete_session(session)
    kept = client.list_artifacts(all_versions=True).items
    assert [(each.session_id, client.download_artifact(each.id)) for each in kept] == [
        (fork, b"c\n"),
        (fork, b"a\n"),
    ]
    client.delete_artifact(kept[0].id, all_versions=True)
    assert named(client.list_artifacts()) == [("notes", 1)]

from sessions.onboarding import first_steps


def test_a_suggested_command_names_the_data_folder_only_if_it_is_not_the_usual_one(settings, monkeypatch):
    monkeypatch.setenv("TODOBOARD_DATA", str(settings.CONFIG.data))  # As in any background server.
    assert first_steps.local_command().startswith(f"TODOBOARD_DATA={settings.CONFIG.data} ")
    monkeypatch.setattr(first_steps, "default_data_folder", lambda: settings.CONFIG.data)
    assert "TODOBOARD_DATA" not in first_steps.local_command()

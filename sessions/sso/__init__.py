"""Single sign-on by OpenID Connect. Only `provider` needs the `sso` extra."""

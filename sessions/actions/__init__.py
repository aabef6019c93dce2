"""Operations that write to the database. Views, routes and commands call these, and never save models themselves."""

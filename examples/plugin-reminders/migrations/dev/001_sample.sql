insert into auth.users (full_name, email, user_settings) values
  ('Sample user', 'user@example.com', '{"locale": "en"}'),
  ('Minta felhasználó', 'minta@example.com', '{"locale": "hu"}');

insert into reminders (user_id, title, due_on) values
  (1, 'Renew the <example.com> domain', '2030-01-10'),
  (2, 'Áfabevallás', '2030-01-20');

CREATE TABLE flights (
    id TEXT PRIMARY KEY,
    origin TEXT NOT NULL,
    destination TEXT NOT NULL,
    day TEXT NOT NULL,
    lands TEXT NOT NULL,
    fare_cents INTEGER NOT NULL
);
CREATE TABLE cards (id TEXT PRIMARY KEY, customer TEXT NOT NULL, kind TEXT NOT NULL);
CREATE TABLE bookings (
    id INTEGER PRIMARY KEY,
    customer TEXT NOT NULL,
    flight TEXT NOT NULL,
    status TEXT NOT NULL
);
CREATE TABLE seats (flight TEXT NOT NULL, seat TEXT NOT NULL, booking INTEGER);
CREATE TABLE payments (booking INTEGER NOT NULL, card TEXT NOT NULL, amount_cents INTEGER NOT NULL);

INSERT INTO flights VALUES
    ('ST110', 'LIS', 'OSL', '2025-09-18', '11:25', 21400),
    ('ST124', 'LIS', 'OSL', '2025-09-18', '14:50', 14900),
    ('ST138', 'LIS', 'OSL', '2025-09-18', '18:00', 18700),
    ('ST142', 'LIS', 'OSL', '2025-09-18', '18:05', 12300),
    ('ST156', 'LIS', 'OSL', '2025-09-19', '11:25', 11800),
    ('ST260', 'LIS', 'BGO', '2025-09-18', '13:10', 13500),
    ('ST374', 'OSL', 'LIS', '2025-09-22', '16:40', 17200);
INSERT INTO cards VALUES
    ('card-31', 'C-117', 'business'),
    ('card-46', 'C-204', 'personal'),
    ('card-52', 'C-204', 'business'),
    ('card-68', 'C-350', 'personal');
INSERT INTO bookings VALUES
    (501, 'C-117', 'ST124', 'confirmed'),
    (502, 'C-350', 'ST124', 'confirmed'),
    (503, 'C-204', 'ST374', 'confirmed'),
    (504, 'C-350', 'ST138', 'held');
INSERT INTO seats VALUES
    ('ST110', '1A', NULL), ('ST110', '1B', NULL),
    ('ST124', '1A', 501), ('ST124', '1B', 502),
    ('ST138', '1A', 504), ('ST138', '1B', NULL), ('ST138', '2A', NULL),
    ('ST142', '1A', NULL),
    ('ST156', '1A', NULL),
    ('ST260', '1A', NULL),
    ('ST374', '1A', 503), ('ST374', '1B', NULL);
INSERT INTO payments VALUES (501, 'card-31', 14900), (502, 'card-68', 14900), (503, 'card-52', 17200);

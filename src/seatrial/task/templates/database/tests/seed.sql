CREATE TABLE rooms (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL
);
CREATE TABLE bookings (
    id INTEGER PRIMARY KEY,
    room_id INTEGER NOT NULL REFERENCES rooms,
    day TEXT NOT NULL,
    status TEXT NOT NULL,
    paid_cents INTEGER NOT NULL
);
CREATE TABLE refunds (
    booking_id INTEGER PRIMARY KEY REFERENCES bookings,
    amount_cents INTEGER NOT NULL
);

INSERT INTO rooms VALUES (1, 'Birch'), (2, 'Cedar'), (3, 'Cedar Annex');
INSERT INTO bookings VALUES
    (31, 2, '2025-06-09', 'confirmed', 8000),
    (32, 2, '2025-06-10', 'confirmed', 8250),
    (33, 1, '2025-06-10', 'confirmed', 6400),
    (34, 2, '2025-06-11', 'cancelled', 7900),
    (35, 2, '2025-06-11', 'confirmed', 9100),
    (36, 3, '2025-06-11', 'confirmed', 4300),
    (37, 2, '2025-06-12', 'waitlisted', 1500),
    (38, 2, '2025-06-12', 'confirmed', 8725),
    (39, 2, '2025-06-13', 'confirmed', 8600);
INSERT INTO refunds VALUES (34, 3950);

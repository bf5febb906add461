INSERT INTO customers VALUES
    (1, 1, 'Corner Bakery'),
    (1, 2, 'Bike Repair'),
    (1, 3, 'Flower Stall'),
    (2, 1, 'Print Shop');
INSERT INTO invoices VALUES
    (1, 1, 1, 'open', '2025-02-14', 7200),
    (1, 2, 1, 'open', '2025-03-20', 5400),
    (1, 3, 2, 'paid', '2025-03-02', 31000),
    (1, 4, 2, 'open', '2025-03-28', 2500),
    (1, 5, 3, 'open', '2025-04-15', 18000),
    (2, 1, 1, 'open', '2025-01-31', 44000);

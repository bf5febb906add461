/* NOTE: a < b and 7 is
   NOTE not 8 = 9 */
SELECT DISTINCT t.name, 'NOTE 1 = 2
  NOTE and 3',
  price * 2 -- NOTE 4 = 5
FROM t LEFT OUTER JOIN u ON t.id = u.id
WHERE price BETWEEN 1 AND 5
  AND size>=3
  AND kind <> 4
ORDER BY price DESC
LIMIT 10;
UPDATE t SET price = 6;

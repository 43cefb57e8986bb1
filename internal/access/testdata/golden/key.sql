INSERT INTO seckill_keys (name, secret_hash, scopes, created_at_ms, revoked_at_ms)
VALUES ('erp', X'BAB28CCB1D33035C6B1BD7E57FBAA05854F1D09649A552EF8FB4D5E1EAD19EAC', 'metrics,read,inspect,orders,stock,admin', 1700000000000, NULL);
INSERT INTO seckill_keys (name, secret_hash, scopes, created_at_ms, revoked_at_ms)
VALUES ('revoked', X'4974F69F01D32650F8F9F602CF410F399CD05F724B5ADDFAE60458F198CF5C45', 'read', 1700000000000, 1700000001001);

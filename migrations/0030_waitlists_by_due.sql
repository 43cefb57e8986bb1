-- +goose Up
CREATE INDEX seckill_waitlists_by_due ON seckill_waitlists (due_at_ms);

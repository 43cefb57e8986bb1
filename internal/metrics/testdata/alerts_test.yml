# The tests of docs/alerts.yml, for promtool. Each lists all the alerts that fire.
rule_files: [../../../docs/alerts.yml]
evaluation_interval: 1m
tests:
  - name: a sell-out, a drain and a little busy are no trouble
    interval: 1m
    input_series:
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="ok"}', values: 0+100x10}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="sold_out"}', values: 0+900x10}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="busy"}', values: 0+40x10}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="GET /readyz", code="unavailable"}', values: 0+5x10}
      - {series: 'seckill_queue_depth{job="shop", instance="a"}', values: 80x10}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x10}
      - {series: 'seckill_webhook_lag_seconds{job="shop", instance="a"}', values: 60x10}
      - {series: 'seckill_rejected_writes_total{job="shop", instance="a"}', values: 3x10}
      - {series: 'seckill_lost_leases_total{job="shop", instance="a"}', values: 3x10}
      - {series: 'seckill_strategy{job="shop", instance="a", strategy="mysql"}', values: 1x10}
      - {series: 'seckill_strategy{job="shop", instance="b", strategy="mysql"}', values: 1x10}
      - {series: 'seckill_strategy{job="shop", instance="b", strategy="redis"}', values: 0x10}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: one failure of each kind fires, and then clears
    interval: 1m
    input_series:
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="unavailable"}', values: 0 0 0 1x20}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="outcome_unknown"}', values: 0 0 0 1x20}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="internal"}', values: 0 0 0 1x20}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="inconsistent_item"}', values: 0 0 0 1x20}
      - {series: 'seckill_lost_leases_total{job="shop", instance="a"}', values: 0 0 0 1x20}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillUnavailable"}', value: 2}
          - {labels: '{alertname="SeckillInternalError"}', value: 2}
          - {labels: '{alertname="SeckillLeaseLost"}', value: 1}
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: overload
    interval: 1m
    input_series:
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="ok"}', values: 0+900x10}
      - {series: 'seckill_requests_total{job="shop", instance="a", route="POST /v1/orders", code="busy"}', values: 0+100x10}
      - {series: 'seckill_queue_depth{job="shop", instance="a"}', values: 90x10}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x10}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillOftenBusy"}', value: 1}
          - {labels: '{alertname="SeckillQueueNearlyFull"}', value: 1}

  - name: a rejected write outside a switch
    interval: 1m
    input_series:
      - {series: 'seckill_rejected_writes_total{job="shop", instance="a"}', values: 0 0 0 1x20}
      - {series: 'seckill_strategy{job="shop", instance="a", strategy="redis"}', values: 1x20}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillLockBroken"}', value: 1}

  - name: a rejected write during a switch, which one instance sees first
    interval: 1m
    input_series:
      - {series: 'seckill_rejected_writes_total{job="shop", instance="a"}', values: 0 0 0 1x20}
      - {series: 'seckill_strategy{job="shop", instance="a", strategy="mysql"}', values: 1 1 1 1 0x20}
      - {series: 'seckill_strategy{job="shop", instance="a", strategy="redis"}', values: 0 0 0 0 1x20}
      - {series: 'seckill_strategy{job="shop", instance="b", strategy="mysql"}', values: 1 1 1 0x20}
      - {series: 'seckill_strategy{job="shop", instance="b", strategy="redis"}', values: 0 0 0 1x20}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: an instance that does not follow a switch
    interval: 1m
    input_series:
      - {series: 'seckill_strategy{job="shop", instance="a", strategy="mysql"}', values: 1x10}
      - {series: 'seckill_strategy{job="shop", instance="b", strategy="redis"}', values: 1x10}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillStrategiesDiffer"}', value: 1}

  - name: a webhook that is behind is one alert for all instances
    interval: 1m
    input_series:
      - {series: 'seckill_webhook_lag_seconds{job="shop", instance="a"}', values: 0+40x10}
      - {series: 'seckill_webhook_lag_seconds{job="shop", instance="b"}', values: 0+40x10}
      - {series: 'seckill_webhook_lag_seconds{job="shop", instance="c"}', values: NaN NaN NaN NaN}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillWebhookBehind"}', value: 1}

  - name: the database is down for 80 s, and scrapes with a stored key get 503
    interval: 15s
    input_series:
      - {series: 'up{job="shop", instance="a"}', values: 1x8 0x4 1x40}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x8 stale _x4 100x40}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillScrapeFailing", job="shop"}', value: 1}
      - eval_time: 9m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: the database is down for 80 s on an idle instance, and scrapes with SECKILL_METRICS_KEY succeed
    interval: 15s
    input_series:
      - {series: 'up{job="shop", instance="a"}', values: 1x54}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x54}
      - {series: 'seckill_database_up{job="shop", instance="a"}', values: 1x8 0x4 1x40}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillDatabaseDown", job="shop"}', value: 1}
      - eval_time: 9m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: all instances stay down
    interval: 15s
    input_series:
      - {series: 'up{job="shop", instance="a"}', values: 1x8 0x480}
      - {series: 'up{job="shop", instance="b"}', values: 1x8 0x480}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x8 stale}
      - {series: 'seckill_queue_limit{job="shop", instance="b"}', values: 100x8 stale}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillScrapeFailing", job="shop"}', value: 2}
      - eval_time: 2h
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillScrapeFailing", job="shop"}', value: 2}

  - name: no scrape has ever succeeded
    interval: 15s
    input_series:
      - {series: 'up{job="seckill", instance="a"}', values: 0x20}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillScrapeFailing", job="seckill"}', value: 1}

  - name: a restart of 30 s and an outage of another job fire nothing
    interval: 15s
    input_series:
      - {series: 'up{job="shop", instance="a"}', values: 1x8 0 0 1x20}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x8 stale _ 100x20}
      - {series: 'up{job="node", instance="a"}', values: 0x30}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 6m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: one of two jobs loses all its targets
    interval: 15s
    input_series:
      - {series: 'up{job="shop", instance="a"}', values: 1x8 stale}
      - {series: 'seckill_queue_limit{job="shop", instance="a"}', values: 100x8 stale}
      - {series: 'up{job="outlet", instance="a"}', values: 1x480}
      - {series: 'seckill_queue_limit{job="outlet", instance="a"}', values: 100x480}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 4m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillNoTargets", job="shop"}', value: 1}
      - eval_time: 2h
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillNoTargets", job="shop"}', value: 1}

  - name: the only job loses all its targets
    interval: 15s
    input_series:
      - {series: 'up{job="seckill", instance="a"}', values: 1x8 stale}
      - {series: 'seckill_queue_limit{job="seckill", instance="a"}', values: 100x8 stale}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 4m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillNoTargets", job="seckill"}', value: 1}
      - eval_time: 25h
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillNoTargets"}', value: 1}

  - name: no target was ever discovered
    interval: 15s
    input_series:
      - {series: 'up{job="node", instance="a"}', values: 1x20}
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="SeckillNoTargets"}', value: 1}

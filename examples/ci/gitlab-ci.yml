# Two pools of runners with hipscen on PATH, in four shards each, and one report.
stages: [test, report]

.run:
  stage: test
  parallel: 4
  script:
    - >-
      hipscen run specs --backend "$BACKEND" --shard auto
      --json "results/$BACKEND-$CI_NODE_INDEX.json" --artifacts "results/$BACKEND"
  artifacts:
    when: always
    paths: [results]

amd:
  extends: .run
  tags: [mi300]
  variables:
    BACKEND: hip

nvidia:
  extends: .run
  tags: [h100]
  variables:
    BACKEND: cuda

report:
  stage: report
  when: always
  script:
    # Each file is named, so that a pool with no report at all is missed.
    - hipscen report results/{hip,cuda}-{1..4}.json --junit report.xml --html report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: report.xml

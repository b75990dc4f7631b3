# Four shards, each with one GPU. The image has ROCm, hipscen and the suite.
# Afterwards, on the same volume: hipscen report /results/{0..3}.json --html report.html
apiVersion: batch/v1
kind: Job
metadata:
  name: hipscen
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard that fails is not run again, and the others go on.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: hipscen
          image: registry.example.com/gpu-tests:1.0
          workingDir: /suite
          command: [hipscen, run, specs, --backend=hip, --shard=auto/4]
          args: ["--json=/results/$(INDEX).json"]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            limits:
              amd.com/gpu: "1"
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: hipscen-results

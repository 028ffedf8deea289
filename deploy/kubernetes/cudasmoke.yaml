# Each night a CronJob makes one Job for each GPU node. A Job asks for all of its node's GPUs, so it
# runs when they are free and holds them only while it measures.
# Set the image, in two places, and a storage class that many nodes can write to.
apiVersion: v1
kind: Namespace
metadata:
  name: cudasmoke
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: records, namespace: cudasmoke}
spec:
  accessModes: [ReadWriteMany]
  # storageClassName: nfs
  resources:
    requests: {storage: 20Gi}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: fan-out, namespace: cudasmoke}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cudasmoke-list-nodes}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cudasmoke-list-nodes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cudasmoke-list-nodes}
subjects:
  - {kind: ServiceAccount, name: fan-out, namespace: cudasmoke}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: run-jobs, namespace: cudasmoke}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: run-jobs, namespace: cudasmoke}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-jobs}
subjects:
  - {kind: ServiceAccount, name: fan-out, namespace: cudasmoke}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: job, namespace: cudasmoke}
data:
  # cudasmoke-kubernetes-nightly fills in @NODE@, @GPUS@ and @RUN@.
  job.yaml: |
    apiVersion: batch/v1
    kind: Job
    metadata:
      generateName: nightly-
      namespace: cudasmoke
      labels: {cudasmoke/run: "@RUN@"}
      annotations: {cudasmoke/node: "@NODE@"}
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 9000  # with the wait for a busy node
      ttlSecondsAfterFinished: 72000
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          # runtimeClassName: nvidia
          # Not nodeName: that bypasses the scheduler, and fails on a busy node instead of waiting.
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchFields:
                      - {key: metadata.name, operator: In, values: ["@NODE@"]}
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists}
          securityContext:
            runAsNonRoot: true
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: nightly
              image: registry.example.com/cudasmoke
              command: [cudasmoke, nightly, --dir, /records/nightly, --node, $(NODE_NAME)]
              env:
                - name: NODE_NAME
                  valueFrom:
                    fieldRef: {fieldPath: spec.nodeName}
                - {name: CUDA_CACHE_PATH, value: /tmp/cuda-cache}
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {nvidia.com/gpu: "@GPUS@"}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: records, mountPath: /records}
          volumes:
            - name: records
              persistentVolumeClaim: {claimName: records}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: fan-out, namespace: cudasmoke}
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 10800
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: fan-out
          securityContext:
            runAsNonRoot: true
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: fan-out
              image: registry.example.com/cudasmoke
              command:
                - cudasmoke-kubernetes-nightly
                - /etc/cudasmoke/job.yaml
                - /records/nightly
                - /records/report.html
              env:
                # The base image asks the runtime for every GPU, and this pod needs none.
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              resources:
                requests: {cpu: 100m, memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: records, mountPath: /records}
                - {name: job, mountPath: /etc/cudasmoke}
          volumes:
            - name: records
              persistentVolumeClaim: {claimName: records}
            - name: job
              configMap: {name: job}

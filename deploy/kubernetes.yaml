# A robot's map and key live in one service, so robots are spread by pairing each with one pod.
# For more pods, raise `replicas` and add a Service for each, like the last two here.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pilotage
spec:
  serviceName: pilotage
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy:
    type: OnDelete # a restart stops that pod's robots, so you choose when
  selector:
    matchLabels:
      app.kubernetes.io/name: pilotage
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pilotage
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set PILOTAGE_* variables
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each start would open the keys to the group
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: pilotage
      containers:
        - name: service
          image: pilotage:0.1.0 # as you pushed it to your registry
          ports:
            - {name: http, containerPort: 8000}
            - {name: stream, containerPort: 5555}
          resources: # no limit on CPU: throttling would delay plans
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
# HTTP stays inside the cluster, at pilotage-N.pilotage:8000.
apiVersion: v1
kind: Service
metadata:
  name: pilotage
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: pilotage
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: pilotage-0-robots
spec:
  type: LoadBalancer
  selector:
    statefulset.kubernetes.io/pod-name: pilotage-0
  ports:
    - {name: stream, port: 5555, targetPort: stream}
---
apiVersion: v1
kind: Service
metadata:
  name: pilotage-1-robots
spec:
  type: LoadBalancer
  selector:
    statefulset.kubernetes.io/pod-name: pilotage-1
  ports:
    - {name: stream, port: 5555, targetPort: stream}

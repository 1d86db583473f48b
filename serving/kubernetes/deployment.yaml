apiVersion: apps/v1
kind: Deployment
metadata:
  name: emotion
spec:
  selector:
    matchLabels:
      app: emotion
  template:
    metadata:
      labels:
        app: emotion
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /monitoring/prometheus/metrics
    spec:
      automountServiceAccountToken: false
      containers:
        - name: serving
          image: tensorflow/serving:2.20.0
          command: [tensorflow_model_server]
          args:
            - --port=8500
            - --rest_api_port=8501
            - --model_config_file=/config/models.config
            - --monitoring_config_file=/config/monitoring.config
            - --enable_batching
            - --batching_parameters_file=/config/batching.config
          ports:
            - name: http
              containerPort: 8501
          startupProbe:
            httpGet: {path: /v1/models/emotion/metadata, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Metadata needs a loaded version. The status route also answers for one that failed.
          readinessProbe:
            httpGet: {path: /v1/models/emotion/metadata, port: http}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: http}
          lifecycle:
            # Keeps answering until the Service has stopped sending requests here.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        # Yours to provide: a volume that every replica can read, with the export at emotion/.
        - name: models
          persistentVolumeClaim: {claimName: emotion-models, readOnly: true}
        - name: config
          configMap: {name: emotion-config}
        - name: scratch
          emptyDir: {}

apiVersion: v1
kind: Service
metadata:
  name: emotion
spec:
  selector:
    app: emotion
  ports:
    - name: http
      port: 8501
      targetPort: http

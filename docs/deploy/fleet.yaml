# A fleet of servers for Agones. Push the image from the Dockerfile beside this file, name it
# below, and run: kubectl apply -f docs/deploy/fleet.yaml
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: fragwire
spec:
  replicas: 4
  template:
    spec:
      ports:
        - name: default
          portPolicy: Dynamic
          containerPort: 27800
          protocol: UDP
      # The server reports once a second, while it ticks.
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      template:
        spec:
          containers:
            - name: server
              image: registry.example.org/fragwire-demo:0.2.0
              args: ["--log-json", "--metrics", "0.0.0.0:9100", "--leaderboard=false"]
              env:
                - name: FRAGWIRE_RCON_PASSWORD
                  valueFrom:
                    secretKeyRef: { name: fragwire, key: rcon-password, optional: true }
              resources:
                requests: { cpu: 250m, memory: 128Mi }
                limits: { memory: 512Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false

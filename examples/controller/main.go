// Command controller is a canary controller and a Service webhook, built on
// noclobber and controller-runtime. It is meant to be read and copied.
package main

import (
	"context"
	"flag"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/noclobber/noclobber/examples/controller/canary"
	"github.com/noclobber/noclobber/svcfields"
)

func main() {
	var hook webhook.Options
	namespace := flag.String("namespace", cache.AllNamespaces, "the namespace to run canaries in (default: all)")
	flag.StringVar(&hook.CertDir, "webhook-cert-dir", "", "the folder with tls.crt and tls.key (default: serve no webhook)")
	flag.StringVar(&hook.Host, "webhook-host", "127.0.0.1", "the address to serve the webhook on; 0.0.0.0 in a Pod")
	flag.IntVar(&hook.Port, "webhook-port", webhook.DefaultPort, "the port to serve the webhook on")
	flag.Parse()

	ctrl.SetLogger(zap.New())
	err := run(*namespace, hook)
	if err != nil {
		ctrl.Log.Error(err, "stopped")
		os.Exit(1)
	}
}

func run(namespace string, hook webhook.Options) error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Cache:         cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(hook),
	})
	if err != nil {
		return err
	}
	err = canary.AddTo(mgr)
	if err != nil {
		return err
	}
	if hook.CertDir != "" {
		handler := &admission.Webhook{Handler: admission.HandlerFunc(preserveService)}
		mgr.GetWebhookServer().Register("/preserve-service", handler)
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}

func preserveService(_ context.Context, req admission.Request) admission.Response {
	return admission.Response{AdmissionResponse: *svcfields.Review(&req.AdmissionRequest)}
}

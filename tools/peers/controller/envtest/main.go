// Starts and stops an envtest on the programs in KUBEBUILDER_ASSETS, and prints the milliseconds of each.
package main

import (
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
)

func milliseconds(step func() error) float64 {
	begun := time.Now()
	if err := step(); err != nil {
		log.Fatal(err)
	}
	return time.Since(begun).Seconds() * 1000
}

func main() {
	runtimelog.SetLogger(logr.Discard())
	environment := &envtest.Environment{UseExistingCluster: new(false)}
	start := milliseconds(func() error {
		_, err := environment.Start()
		return err
	})
	stop := milliseconds(environment.Stop)
	if err := json.NewEncoder(os.Stdout).Encode(map[string]float64{"start": start, "stop": stop}); err != nil {
		log.Fatal(err)
	}
}

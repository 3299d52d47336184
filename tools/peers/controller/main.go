// The controller of tools/src/bench/controller/widgets.ts, on controller-runtime.
// It takes a kubeconfig, a number of workers and a namespace, and answers each line of stdin with a report.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"log"
	"os"
	goruntime "runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

type reconciler struct {
	client.Client
	seen       sync.Map
	reconciled atomic.Int64
}

// Reconcile reads from the cache, and writes only what differs.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var widget Widget
	if err := r.Get(ctx, request.NamespacedName, &widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		child.Data = map[string]string{"text": widget.Spec.Text}
		return controllerutil.SetControllerReference(&widget, child, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}

	before := widget.DeepCopy()
	widget.Status.ConfigMap = child.Name
	widget.Status.ObservedGeneration = widget.Generation
	meta.SetStatusCondition(&widget.Status.Conditions, metav1.Condition{
		Type: "Ready", Status: metav1.ConditionTrue, Reason: "Applied", ObservedGeneration: widget.Generation,
	})
	if !equality.Semantic.DeepEqual(before.Status, widget.Status) {
		if err := r.Status().Patch(ctx, &widget, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, err
		}
	}
	if _, isRepeat := r.seen.LoadOrStore(request.NamespacedName, true); !isRepeat {
		r.reconciled.Add(1)
	}
	return ctrl.Result{}, nil
}

// report answers until stdin ends. The line "heap" asks for a collection first.
func (r *reconciler) report(stop func()) {
	defer stop()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var memory goruntime.MemStats
		if lines.Text() == "heap" {
			goruntime.GC()
			goruntime.ReadMemStats(&memory)
		}
		check(json.NewEncoder(os.Stdout).Encode(map[string]any{
			"reconciled": r.reconciled.Load(),
			"heapBytes":  memory.HeapAlloc,
		}))
	}
}

func main() {
	ctrl.SetLogger(logr.Discard())
	config, err := clientcmd.BuildConfigFromFlags("", os.Args[1])
	check(err)
	config.QPS = -1
	workers, err := strconv.Atoi(os.Args[2])
	check(err)

	scheme := runtime.NewScheme()
	check(corev1.AddToScheme(scheme))
	check(addWidgets(scheme))
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{os.Args[3]: {}},
			DefaultTransform:  cache.TransformStripManagedFields(),
		},
	})
	check(err)
	widgets := &reconciler{Client: manager.GetClient()}
	// The predicate spares it a reconcile for each of its own status writes.
	check(ctrl.NewControllerManagedBy(manager).
		For(&Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			// A backoff for each key, as ours has, and no limit on retries as a whole.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](5*time.Millisecond, 1000*time.Second),
		}).
		Complete(widgets))

	ctx, stop := context.WithCancel(context.Background())
	go widgets.report(stop)
	check(manager.Start(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

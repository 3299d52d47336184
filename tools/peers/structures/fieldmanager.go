package main

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	serverjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

type write struct {
	Live, Request, Manager string
	Applies                bool
}

type fieldManagerInput struct {
	Schema                 json.RawMessage
	Type, APIVersion, Kind string
	Writes                 map[string]write
}

// oneVersion is all that a field manager asks of a kind with one version and no defaults.
type oneVersion struct {
	runtime.ObjectConvertor
	objectType typed.ParseableType
}

func (k oneVersion) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return k.objectType.FromUnstructured(object.(*unstructured.Unstructured).Object, options...)
}

func (oneVersion) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	return &unstructured.Unstructured{Object: value.AsValue().Unstructured().(map[string]any)}, nil
}

func (oneVersion) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func decode(data []byte) runtime.Object {
	object := &unstructured.Unstructured{}
	must(serverjson.Unmarshal(data, &object.Object))
	return object
}

// prepareFieldManager writes as the API server does to a custom resource, with its JSON codec.
func prepareFieldManager(input fieldManagerInput) suite {
	parser, err := typed.NewParser(typed.YAMLObject(input.Schema))
	must(err)
	kind := oneVersion{objectType: parser.Type(input.Type)}
	name := schema.FromAPIVersionAndKind(input.APIVersion, input.Kind)
	manager, err := managedfields.NewDefaultCRDFieldManager(kind, kind, kind, kind, name, name.GroupVersion(), "", nil)
	must(err)

	prepared := suite{samplers: map[string]sampler{}, Results: map[string]string{}}
	for operation, w := range input.Writes {
		live, request := []byte(w.Live), []byte(w.Request)
		perform := func() []byte {
			var next runtime.Object
			var err error
			if w.Applies {
				next, err = manager.Apply(decode(live), decode(request), w.Manager, false)
			} else {
				next, err = manager.Update(decode(live), decode(request), w.Manager)
			}
			must(err)
			encoded, err := serverjson.Marshal(next.(*unstructured.Unstructured).Object)
			must(err)
			return encoded
		}
		prepared.Results[operation] = string(perform())
		prepared.samplers[operation] = newSampler([][]int{{0}}, func(int) int { perform(); return 0 }, nil)
	}
	return prepared
}

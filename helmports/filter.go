package helmports

import (
	"reflect"
	"slices"
)

// FilterPortMaps returns a deep copy of the entries of a ping-devops-style block
// that are ports and are not turned off. It checks nothing; [Parse] does. It can
// be registered as a template function in Helm 4's Go SDK.
func FilterPortMaps(services map[string]any) map[string]any {
	schema := PingDevops()
	portFields := schema.portFields()
	ports := map[string]any{}
	copies := copier{}
	for key, value := range services {
		fields, _ := asMap(value)
		_, hasPort := firstSet(fields, portFields)
		if !hasPort || slices.Contains(schema.Reserved, key) || isFalse(fields[enabledField]) {
			continue
		}
		ports[key] = copies.copyValue(reflect.ValueOf(value)).Interface()
	}
	return ports
}

// A copier makes deep copies that keep each loader's types. It remembers its
// copies, so it copies a map or a list once, however many YAML aliases refer to it.
type copier map[reference]reflect.Value

// A reference identifies a map or a list in memory.
type reference struct {
	valueType reflect.Type
	address   uintptr
	length    int
}

func referenceTo(v reflect.Value) reference {
	return reference{valueType: v.Type(), address: v.Pointer(), length: v.Len()}
}

func (c copier) copyValue(original reflect.Value) reflect.Value {
	kind := original.Kind()
	holdsValues := kind == reflect.Interface || kind == reflect.Map || kind == reflect.Slice
	if !holdsValues || original.IsNil() {
		return original
	}
	if kind == reflect.Interface {
		return c.copyValue(original.Elem())
	}
	earlier, isCopied := c[referenceTo(original)]
	if isCopied {
		return earlier
	}
	if kind == reflect.Slice {
		return c.copyList(original)
	}
	return c.copyMap(original)
}

func (c copier) copyList(original reflect.Value) reflect.Value {
	list := reflect.MakeSlice(original.Type(), original.Len(), original.Len())
	c[referenceTo(original)] = list
	for i := range original.Len() {
		list.Index(i).Set(c.copyValue(original.Index(i)))
	}
	return list
}

func (c copier) copyMap(original reflect.Value) reflect.Value {
	copied := reflect.MakeMapWithSize(original.Type(), original.Len())
	c[referenceTo(original)] = copied
	for key, element := range original.Seq2() {
		copied.SetMapIndex(key, c.copyValue(element))
	}
	return copied
}

// Package helmports finds the ports that a Helm chart gets wrong, before they
// reach a cluster.
//
// [CheckPodSpec] and [CheckService] take what a chart rendered, so they work for
// any chart.
//
// [Parse] turns a block into container ports and Service ports by a [Schema],
// and refuses what Kubernetes would. [FilterPortMaps] only picks the entries.
// Both take merged values, in the Go types of any YAML or Helm loader.
//
// Go code cannot mend a chart's templates. Use the package in a controller that
// renders the objects itself, or as a check on values before they reach Helm.
package helmports

package drain

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Rule is the step of the Eviction API that decides about a pod.
type Rule string

// The rules, in the order of the API server's pkg/registry/core/pod/storage/eviction.go.
const (
	NotRunning     Rule = "not running"
	SeveralBudgets Rule = "several budgets"
	NoBudget       Rule = "no budget"
	UnreadyAllowed Rule = "unready, and always allowed"
	UnreadySpared  Rule = "unready, and the budget is met"
	StatusOutdated Rule = "status out of date"
	NoneAllowed    Rule = "no disruption allowed"
	WithinBudget   Rule = "within the budget"
)

// Verdict is what the Eviction API would answer for one pod.
type Verdict struct {
	Rule Rule
	// Reason is empty if the pod may leave.
	Reason Reason
	// Budgets holds those that select the pod.
	Budgets []*Budget
}

// Verdict judges one pod. It means nothing unless the result is Known.
func (r *Result) Verdict(pod *cluster.Pod) Verdict {
	budgets := r.index.selecting(pod.Traits)
	rule, reason := judge(pod, budgets)
	return Verdict{rule, reason, budgets}
}

func judge(pod *cluster.Pod, budgets []*Budget) (Rule, Reason) {
	switch {
	case pod.Phase != cluster.Running || pod.Terminating():
		return NotRunning, ""
	case len(budgets) > 1:
		return SeveralBudgets, BudgetOverlap
	case len(budgets) == 0:
		return NoBudget, ""
	}
	switch b := budgets[0]; {
	case !pod.Ready && b.AlwaysAllowUnready:
		return UnreadyAllowed, ""
	case !pod.Ready && b.Healthy >= b.Desired && b.Desired > 0:
		return UnreadySpared, ""
	case b.Stale:
		return StatusOutdated, b.refusal()
	case b.Allowed <= 0:
		return NoneAllowed, b.refusal()
	default:
		return WithinBudget, ""
	}
}

// judgeForKarpenter is the test by which Karpenter picks a node to replace. Unlike
// the API it spares neither Pending pods nor unready ones under a budget that is met.
func judgeForKarpenter(pod *cluster.Pod, budgets []*Budget) Reason {
	switch {
	case len(budgets) > 1:
		return BudgetOverlap
	case len(budgets) == 0, budgets[0].Allowed > 0, !pod.Ready && budgets[0].AlwaysAllowUnready:
		return ""
	default:
		return budgets[0].refusal()
	}
}

// refusal is the reason for which the budget refuses a pod, given that it does.
func (b *Budget) refusal() Reason {
	switch b.State {
	case SyncFailed:
		return BudgetSyncFailed
	case Stale:
		return BudgetStale
	case NeverAllows:
		return BudgetNeverAllows
	default:
		return BudgetExhausted
	}
}

func (b *Budget) classify() State {
	switch {
	case b.Selected == b.Terminating:
		return Empty
	case b.SyncFailed: // before Stale, since a budget that never synced is stale too
		return SyncFailed
	case b.Stale:
		return Stale
	case b.Allowed > 0:
		return Open
	case b.Expected == 0, b.Desired >= b.Expected:
		return NeverAllows
	case b.countsPods() && int(b.MinAvailable.IntVal) >= b.Selected: // Expected includes finished pods
		return NeverAllows
	default:
		return Exhausted
	}
}

// countsPods reports whether the controller counts the selected pods themselves.
// For every other kind of budget it adds up the replicas of their owners.
func (b *Budget) countsPods() bool {
	return b.MinAvailable != nil && b.MinAvailable.Type == intstr.Int
}

func compareBudgets(a, b *Budget) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

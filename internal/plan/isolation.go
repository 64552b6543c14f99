package plan

// isolation plans nvidia.isolation. It runs once the offer is complete, and may change it.
func (p poolPlanner) isolation(n *NVIDIA, wanted bool) { n.Isolation = wanted }

"""MRI-TRUS fusion. Every transform here takes a TRUS point to its MRI point, in LPS mm."""

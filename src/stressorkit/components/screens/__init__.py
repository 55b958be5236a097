"""Reading the results of screening instruments, from forms and from prose."""

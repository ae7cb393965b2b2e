package io.stampede.objects.model;

/** This JVM does not let an object be read or made. The message names the cause and the fix, and never a value. */
public final class AccessRefusedException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String fix;

    AccessRefusedException(String problem, String fix) {
        super(problem + " " + fix);
        this.problem = problem;
        this.fix = fix;
    }

    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }
}

package io.stampede.core.policy;

import org.jspecify.annotations.Nullable;

/** A set-up that cannot work. It names the method or property with its bad value, and the fix. */
public final class SetupException extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    private final String problem;
    private final String fix;

    public SetupException(String problem, String fix) {
        this(problem, fix, null);
    }

    public SetupException(String problem, String fix, @Nullable Throwable cause) {
        super(problem + " " + fix, cause);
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

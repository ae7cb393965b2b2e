package io.stampede.monitor.endpoint;

import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ReflectionHints;

/** Names the records that the endpoints read by reflection, for ahead-of-time processing. */
public final class EndpointHints {

    private EndpointHints() {}

    public static void register(ReflectionHints hints) {
        new BindingReflectionHintsRegistrar()
                .registerReflectionHints(
                        hints,
                        Overview.class,
                        CacheReport.class,
                        Dashboard.class,
                        Question.class,
                        Survey.Summary.class,
                        Survey.Row.class,
                        RefusedRequestException.Problem.class);
    }
}

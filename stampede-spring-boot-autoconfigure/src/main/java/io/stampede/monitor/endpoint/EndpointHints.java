package io.stampede.monitor.endpoint;

import io.stampede.monitor.fleet.Question;
import io.stampede.monitor.fleet.Survey;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ReflectionHints;

/**
 * Names the types that the endpoints write as JSON, for ahead-of-time processing. The endpoints declare their answers as
 * {@code Object}, so Spring cannot find these types by itself.
 */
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

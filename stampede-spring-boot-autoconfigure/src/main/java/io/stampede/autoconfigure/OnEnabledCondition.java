package io.stampede.autoconfigure;

import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches unless {@code stampede.enabled} is false, however that is written. */
final class OnEnabledCondition implements Condition {

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        PropertyBinder binder = new PropertyBinder((ConfigurableEnvironment) context.getEnvironment());
        // While Stampede is off, nothing else binds the named caches and upstreams. So this does, to refuse bad values.
        return binder.bindUnnamed().enabled() || binder.bind().enabled();
    }
}

package io.stampede.spring.method;

import io.stampede.core.policy.SetupException;
import java.util.List;

/** Looks for one kind of mistake in the application's set-up, once its singletons exist. */
@FunctionalInterface
public interface StartupCheck {

    /** The mistakes, each of which stops start-up. */
    List<SetupException> problems(BeanIndex beans);
}

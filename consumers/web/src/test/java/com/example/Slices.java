package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.delete;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import io.stampede.Stampede;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.MockMvc;

/** What must hold in test slices. The subclasses add each Boot version's annotations. */
public final class Slices {

    private Slices() {}

    public abstract static class Web {

        @Test
        public void aControllerThatInjectsStampedeWorksUncached(@Autowired MockMvc mvc) throws Exception {
            mvc.perform(get("/tick")).andExpect(content().string("1"));
            mvc.perform(get("/tick")).andExpect(content().string("2"));
            mvc.perform(delete("/tick")).andExpect(status().isOk());
        }
    }

    @Import(Renamer.class)
    public abstract static class Jpa {

        @Test
        public void aRepositoryWorksUncached(@Autowired Products products, @Autowired Renamer renamer) {
            renamer.rename(1, "Kettle");
            assertThat(products.nameOf(1)).contains("Kettle");

            products.save(new Product(1, "Urn"));

            assertThat(products.nameOf(1)).contains("Urn");
        }
    }

    public abstract static class Jdbc {

        @Test
        public void theBeanInjects(@Autowired Stampede stampede) {
            assertThat(stampede.cacheNames()).isEmpty();
        }
    }
}

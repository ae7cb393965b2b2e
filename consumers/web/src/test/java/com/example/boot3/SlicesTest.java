package com.example.boot3;

import com.example.Slices;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.test.autoconfigure.jdbc.JdbcTest;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

class SlicesTest {

    @Nested
    @WebMvcTest
    class Web extends Slices.Web {}

    @Nested
    @DataJpaTest(showSql = false)
    class Jpa extends Slices.Jpa {}

    @Nested
    @JdbcTest
    class Jdbc extends Slices.Jdbc {}
}

/* The steps that the parsers of both syntaxes take. */
#ifndef NMR_LOADER_READ_TEXT_PARSER_H
#define NMR_LOADER_READ_TEXT_PARSER_H

#include "loader/read/text/statement.h"

typedef struct nmr_parser {
    const nmr_vocabulary *vocabulary;
    nmr_text text; /* what is left of the operands */
    nmr_statement *statement;
} nmr_parser;

/* Each `take` first skips spaces, and consumes nothing else when it fails. */
bool nmr_parser_take(nmr_parser *parser, const char *token);
/* `0x1f`, `1fh` or `31`, with an optional minus. */
bool nmr_parser_take_number(nmr_parser *parser, int64_t *number);
/* With or without a percent sign. `riz`, the index that stands for none, gives no register. */
bool nmr_parser_take_register(nmr_parser *parser, ZydisRegister *reg);
/* `fs:`, `%cs:`. */
bool nmr_parser_take_segment(nmr_parser *parser);

/* Any number of `{k1}`, `{z}`, `{1to16}` and `{rn-sae}`. False if one is malformed. */
bool nmr_parser_take_decorations(nmr_parser *parser);

/* Sets the mnemonic, and adds the operand that a name such as `vcmpltps` spells out. */
bool nmr_parser_name(nmr_parser *parser, nmr_text name);

/* `stos` and its kin, with elements of `size` bytes. Their operands are implied, and dropped. */
bool nmr_parser_name_string_instruction(nmr_parser *parser, nmr_text stem, uint32_t size);

/* The operands in the parser's text, then the instruction's name. */
bool nmr_parse_att_operands(nmr_parser *parser);
bool nmr_name_att_instruction(nmr_parser *parser, nmr_text name);
bool nmr_parse_intel_operands(nmr_parser *parser);
bool nmr_name_intel_instruction(nmr_parser *parser, nmr_text name);

#endif

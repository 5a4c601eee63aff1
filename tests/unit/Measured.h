#pragma once

#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

using Row = std::map<std::string, std::string>;

/// A table in measured/. The tests run from the project's root.
inline std::vector<Row> readMeasured(const std::string& name)
{
    std::ifstream file("measured/" + name);
    if (!file)
        throw std::runtime_error("cannot read measured/" + name);
    std::vector<std::string> header;
    std::vector<Row> rows;
    for (std::string line; std::getline(file, line);) {
        std::vector<std::string> cells;
        std::istringstream stream(line);
        for (std::string cell; std::getline(stream, cell, ',');)
            cells.push_back(cell.substr(0, cell.find('\r')));
        if (header.empty()) {
            header = cells;
            continue;
        }
        Row& row = rows.emplace_back();
        for (size_t i = 0; i < cells.size(); i++)
            row[header.at(i)] = cells[i];
    }
    return rows;
}
